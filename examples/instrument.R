# Runs a trial from R, one observation at a time. It requires the packages httr and jsonlite.
#
#     RMSERVER_KEY=rm_... Rscript examples/instrument.R [URL] [TRIAL_ID]
#
# Replace `measure` with your measurement. Without TRIAL_ID it creates a trial, which requires an
# investigator key.

arguments <- commandArgs(trailingOnly = TRUE)
base_url <- if (length(arguments) >= 1) arguments[1] else "http://127.0.0.1:8000"
api_key <- Sys.getenv("RMSERVER_KEY")
if (!nzchar(api_key)) stop("Set RMSERVER_KEY to an API key.")

# Simulates a subject whose response threshold is normal, with a mean of 3.7 mg.
measure <- function(level) as.integer(level > rnorm(1, mean = 3.7, sd = 0.8))

# POSTs `body`, or GETs if it is NULL. Retries for about 5 minutes, with one Idempotency-Key.
send_request <- function(path, body = NULL) {
  # Not from `sample`, which repeats after `set.seed`.
  idempotency_key <- paste(openssl::rand_bytes(16), collapse = "")
  response <- httr::RETRY(
    if (is.null(body)) "GET" else "POST",
    paste0(base_url, "/api/v1", path),
    httr::add_headers(Authorization = paste("Bearer", api_key), `Idempotency-Key` = idempotency_key),
    httr::content_type_json(),
    httr::config(followlocation = FALSE),
    httr::timeout(30),
    # By default, toJSON rounds to 4 decimal places.
    body = if (!is.null(body)) jsonlite::toJSON(body, auto_unbox = TRUE, digits = NA),
    times = 100, pause_cap = 5, terminate_on = setdiff(300:499, c(408, 429))
  )
  text <- httr::content(response, "text", encoding = "UTF-8")
  if (response$status_code >= 300) stop("HTTP ", response$status_code, ": ", text, call. = FALSE)
  jsonlite::fromJSON(text, simplifyVector = FALSE)
}

design <- list(
  response = "binary", target = 0.5, min_level = 0, max_level = 10, resolution = 0.01,
  max_observations = 40
)
trial_id <- if (length(arguments) >= 2) {
  arguments[2]
} else {
  send_request("/trials", list(name = "R example (synthetic data)", unit = "mg", design = design))$id
}
trial_path <- paste0("/trials/", trial_id)
cat("Trial", trial_id, "\n")

advice <- send_request(trial_path)
while (advice$status == "active" && !is.null(advice$next_level)) {
  level <- advice$next_level
  observation <- list(step = advice$next_step, level = level, response = measure(level))
  cat(sprintf("Step %d: level %g, response %g\n", observation$step, level, observation$response))
  advice <- send_request(paste0(trial_path, "/observations"), observation)
}

for (trial_warning in advice$warnings) cat("Warning:", trial_warning$message, "\n")
cat("The trial is", advice$status, "\n")
print(unlist(advice$estimate))

// Toggles conditional fields, focuses the first error, and prevents accidental submission.

function toggleConditionalFields() {
  for (const field of document.querySelectorAll("[data-control]")) {
    const { elements } = field.closest("form");
    const { control, choices, excluder, exclusions } = field.dataset;
    const isChosen = (name, values) => values.split(" ").includes(elements[name].value);
    field.hidden = !isChosen(control, choices) || Boolean(excluder && isChosen(excluder, exclusions));
  }
}

function initializeForms(root) {
  toggleConditionalFields();
  for (const error of root.querySelectorAll("details .field-error")) error.closest("details").open = true;
  for (const zone of root.querySelectorAll('[data-local-zone][value="UTC"]')) {
    if (!root.querySelector(".field-error")) zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  }
  // An iPhone's decimal keypad has no minus sign.
  if (navigator.platform === "iPhone") for (const input of root.querySelectorAll("[inputmode=decimal]")) input.inputMode = "text";
  const focusTarget = root.querySelector('[aria-invalid="true"]') ?? root.querySelector("[data-autofocus]");
  focusTarget?.focus({ preventScroll: true });
  focusTarget?.scrollIntoView({ block: "center" });
}

document.addEventListener("change", toggleConditionalFields);
document.addEventListener("htmx:afterSwap", ({ target }) => target.matches("main") && initializeForms(target));
initializeForms(document);

// Enter in a text input would activate the first button, which on the bench page records a response.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("[data-no-enter] input:not([type=file])")) {
    event.preventDefault();
  }
  if (event.key === "Enter" && event.repeat) event.preventDefault();
  if (event.key === "Escape") closeMenus();
});

document.addEventListener("click", (event) => {
  // A bench button is disabled while its animation runs. Apply that to keyboard activation too.
  const button = event.target.closest("button:not([data-repeatable])");
  if (button && (event.detail > 1 || button.getAnimations().length)) event.preventDefault();
  closeMenus(event.target.closest(".menu"));
});

// A preset's link reloads the form, so it carries what has been typed.
document.addEventListener("click", ({ target }) => {
  const link = target.closest(".presets a");
  if (!link) return;
  const query = new URLSearchParams(link.search);
  for (const [name, value] of new FormData(document.querySelector("main form"))) {
    if (link.parentElement.dataset.keptFields.split(" ").includes(name)) query.set(name, value);
  }
  link.search = query;
});

// A file that is dropped anywhere on a page with a [data-file-drop] form is selected in that form.
for (const eventName of ["dragover", "drop"]) {
  document.addEventListener(eventName, (event) => {
    const input = document.querySelector("[data-file-drop] [type=file]");
    if (!input || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (event.type !== "drop") return;
    const selection = new DataTransfer();
    selection.items.add(event.dataTransfer.files[0]);
    input.files = selection.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-file-drop] [type=file]") && target.files.length) target.form.requestSubmit();
});

function closeMenus(menuToKeep) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu === menuToKeep;
}

// Reports connection failures, and suspends polling in hidden tabs.

const banner = document.getElementById("offline");
const SEND_ERROR_MESSAGE =
  "The server did not respond, so this may not have been stored. What you entered is still here: " +
  "send it again when the connection is back.";

document.addEventListener("htmx:beforeRequest", (event) => {
  if (document.hidden && event.detail.requestConfig.verb === "get") event.preventDefault();
});

document.addEventListener("htmx:beforeOnLoad", (event) => {
  if (event.detail.xhr.status < 500) banner.hidden = true;
});

for (const eventName of ["htmx:sendError", "htmx:timeout", "htmx:responseError"]) {
  document.addEventListener(eventName, ({ target, detail }) => {
    banner.hidden = false;
    if (detail.requestConfig.verb !== "post" || target.querySelector(".send-error")) return;
    const notice = Object.assign(document.createElement("p"), {
      className: "notice error send-error",
      role: "alert",
      textContent: SEND_ERROR_MESSAGE,
    });
    target.append(notice);
    notice.scrollIntoView({ block: "nearest" });
  });
}

document.addEventListener("htmx:beforeSend", ({ target, detail }) => {
  if (detail.requestConfig.verb === "post") target.querySelector(".send-error")?.remove();
});

addEventListener("offline", () => (banner.hidden = false));
addEventListener("online", () => (banner.hidden = true));

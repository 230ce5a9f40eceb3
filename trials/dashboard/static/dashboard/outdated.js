// Shows a notice while any form field named in its data-depends-on differs from its rendered value.

const renderedValues = new WeakMap();

function updateNotices() {
  for (const notice of document.querySelectorAll("[data-depends-on]")) {
    const data = new FormData(notice.closest("form"));
    const values = JSON.stringify(notice.dataset.dependsOn.split(" ").map((name) => data.get(name)));
    if (!renderedValues.has(notice)) renderedValues.set(notice, values);
    notice.hidden = values === renderedValues.get(notice);
  }
}

for (const eventName of ["input", "change", "htmx:afterSwap"]) document.addEventListener(eventName, updateNotices);
updateNotices();

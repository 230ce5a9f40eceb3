// Keeps a draft of the bench entry until the server has stored it or the user has discarded it.
//
// Drafts are in localStorage, by user, trial and entry. sessionStorage names the draft of this tab,
// which is restored on load. The others, from open or closed tabs, are offered in a list.

const TYPED_FIELDS = ["response", "given_level", "reason", "subject", "note", "void_reason"];
const scope = document.getElementById("bench").dataset.draftScope;

const getDraftKey = (entryId) => `${scope}:${entryId}`;
const readDraft = (key) => JSON.parse(localStorage.getItem(key));
const getEntryForm = () => document.getElementById("entry");

function saveDraft() {
  const form = getEntryForm();
  if (!form) return;
  // The data attributes hold what a button submitted: a binary response, or the void flag.
  const draft = { response: form.dataset.response, void: form.dataset.void };
  for (const name of ["entry_id", "step", "level", ...TYPED_FIELDS]) {
    draft[name] = document.querySelector(`#bench input[name=${name}]`)?.value ?? draft[name];
  }
  const key = getDraftKey(draft.entry_id);
  if (TYPED_FIELDS.some((name) => draft[name])) {
    localStorage.setItem(key, JSON.stringify(draft));
    sessionStorage.setItem(scope, key);
  } else {
    localStorage.removeItem(key);
  }
}

function restoreDraft(key) {
  const draft = readDraft(key);
  if (!draft) return listOtherDrafts();
  const form = document.getElementById("restore");
  form.setAttribute("hx-vals", JSON.stringify(draft));
  form.requestSubmit();
}

function listOtherDrafts() {
  const ownKey = getDraftKey(getEntryForm()?.elements.entry_id.value);
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(`${scope}:`) && key !== ownKey);
  const notices = keys.map((key) => {
    const draft = readDraft(key);
    const notice = document.getElementById("draft-notice").content.cloneNode(true);
    const values = [draft.step && `step ${draft.step}`, draft.response, draft.subject, draft.note];
    notice.querySelector("span").textContent = values.filter(Boolean).join(" · ");
    notice.querySelector("button").addEventListener("click", () => restoreDraft(key));
    return notice;
  });
  document.getElementById("drafts").replaceChildren(...notices);
}

// What is typed during a request would be lost when its response replaces the form.
function setEntryReadOnly(isReadOnly) {
  for (const input of document.querySelectorAll("#bench input")) input.readOnly = isReadOnly;
}

document.addEventListener("input", saveDraft);

document.addEventListener("htmx:beforeRequest", ({ target, detail }) => {
  if (detail.requestConfig.verb !== "post") return;
  setEntryReadOnly(true);
  if (!target.matches("#entry, #void")) return;
  const { formData } = detail.requestConfig;
  Object.assign(getEntryForm().dataset, {
    response: formData.get("response") ?? "",
    void: formData.get("void") ?? "",
  });
  saveDraft();
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.requestConfig.verb !== "post" || !document.getElementById("bench")) return;
  setEntryReadOnly(false);
  listOtherDrafts();
});

// After a new login the page's CSRF token is invalid. A reload renews it, and restores the draft.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.xhr.status !== 403 || !detail.requestConfig.elt.matches("#entry, #void, #discard")) return;
  detail.shouldSwap = detail.isError = false;
  location.reload();
});

// The server has stored the entry, discarded it, or rendered it again.
document.addEventListener("htmx:afterSwap", ({ target, detail }) => {
  if (!target.matches("main:has(#bench)")) return;
  localStorage.removeItem(getDraftKey(detail.requestConfig.formData.get("entry_id")));
  saveDraft();
  listOtherDrafts();
});

// htmx processes the forms on the same event, in a listener that it added earlier.
document.addEventListener("DOMContentLoaded", () => {
  restoreDraft(sessionStorage.getItem(scope));
  saveDraft();
});

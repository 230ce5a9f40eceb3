// Handlers of the play, copy and print buttons.

const PLAY_INTERVAL_MS = 800;

const actions = {
  play(button) {
    button.textContent = button.toggleAttribute("data-playing") ? "Stop" : "Play";
  },
  async copy(button) {
    const source = document.getElementById(button.dataset.copy);
    // The Clipboard API requires HTTPS. Without it, the text stays selected for Ctrl-C.
    getSelection().selectAllChildren(source);
    await navigator.clipboard?.writeText(source.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected: now copy it";
  },
  print: () => print(),
};

document.addEventListener("click", ({ target }) => {
  for (const [name, handler] of Object.entries(actions)) if (name in target.dataset) handler(target);
});

setInterval(() => {
  if (!document.hidden) document.querySelector("[data-playing]")?.form.requestSubmit();
}, PLAY_INTERVAL_MS);

// The keys of the review. Each presses the link or button that names it in `data-shortcut`.

import { isTyping } from "./viewer.js";

const dialog = document.querySelector("#excluding");
document.querySelector("#exclude")?.addEventListener("click", () => dialog.showModal());
if (dialog?.querySelector("[aria-invalid]")) dialog.showModal();

// A key that is pressed too soon must not accept an outline that nobody has seen.
const accept = document.querySelector("#accept");
if (accept) document.addEventListener("outline-shown", () => (accept.disabled = false));

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const inDialog = dialog?.open && !event.target.matches("input") && !(event.ctrlKey || event.metaKey || event.altKey);
  if (event.repeat || (!inDialog && isTyping(event))) return;
  const controls = [...document.querySelectorAll("[data-shortcut]")].filter((one) => Boolean(one.closest("dialog")) === Boolean(inDialog));
  const control = controls.find((one) => one.dataset.shortcut.split(" ").includes(key));
  if (!control) return;
  event.preventDefault();
  control.click();
});

// A value and its "Not done" exclude each other.
for (const box of document.querySelectorAll("[data-not-done]")) {
  const field = document.getElementById(box.dataset.notDone);
  box.addEventListener("change", () => { if (box.checked) field.value = ""; });
  field.addEventListener("input", () => { box.checked = false; });
}

// A page that Back brings out of the browser's memory may show a result that has since been withdrawn or deleted.
addEventListener("pageshow", ({ persisted }) => { if (persisted) location.reload(); });

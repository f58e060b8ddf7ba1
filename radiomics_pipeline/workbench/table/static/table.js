// The Table page works without this. It adds the filters, marks unsaved changes, and keeps the place across a save.
const form = document.querySelector("#table-form");
const state = document.querySelector("#state");

for (const box of form.querySelectorAll("[data-filters]")) {
  box.hidden = false;
  box.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  box.addEventListener("input", () => {
    const sought = box.value.toLowerCase();
    for (const row of document.getElementById(box.dataset.filters).rows) {
      row.hidden = !row.cells[0].textContent.toLowerCase().includes(sought);
    }
  });
}

// Train takes what was saved, so the way there is closed while the page shows something else.
form.addEventListener("input", ({ target }) => {
  if (!state || target.matches("[data-filters]")) return;
  state.textContent = "Your changes are not saved yet.";
  document.querySelector("#onward")?.remove();
  document.querySelector("#save").classList.add("primary");
});

form.addEventListener("submit", () => {
  if (state) state.textContent = "Reading the tables…";
  sessionStorage.setItem("table-scroll", scrollY);
});

const scrolled = sessionStorage.getItem("table-scroll");
sessionStorage.removeItem("table-scroll");
if (scrolled) scrollTo(0, Number(scrolled));

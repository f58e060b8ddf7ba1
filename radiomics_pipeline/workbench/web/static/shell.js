// What every page does: forms, the copy button, the picker, and the job's progress.
import { followJob } from "./job.js";
import { browse } from "./picker.js";

// Each form says which study its page showed, since another tab may have opened a different one.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.getAttribute("method") === "post") formData.set("_study", document.body.dataset.study);
}, true);

document.addEventListener("click", async ({ target }) => {
  if (target.matches("[data-browse]")) browse(target);
  if (target.matches("[data-copy]")) {
    await navigator.clipboard.writeText(target.previousElementSibling.textContent);
    target.textContent = "Copied";
  }
});

// An upload that is too large is refused here, before any of it is sent.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-limit]")) return;
  target.form.enctype = "multipart/form-data";
  const uploads = [...target.form.querySelectorAll("[data-limit]")];
  const size = uploads.flatMap((input) => [...input.files]).reduce((sum, file) => sum + file.size, 0);
  for (const input of uploads) input.setCustomValidity("");
  if (size > Number(target.dataset.limit)) {
    target.setCustomValidity(`Uploads may hold ${target.dataset.limitText}. Use Browse to read the file where it lies.`);
    target.reportValidity();
  }
});

const job = document.querySelector("#job[data-state=running]");
if (job) followJob(job);

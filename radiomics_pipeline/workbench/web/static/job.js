// Keeps the banner of a running job up to date.
const POLL_MILLISECONDS = 500;

export async function followJob(banner) {
  const part = (name) => banner.querySelector(`[data-part=${name}]`);
  const bar = banner.querySelector("progress");
  let edited = false;
  document.addEventListener("input", () => { edited = true; });

  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    const job = await fetch("/job").then((answer) => (answer.ok ? answer.json() : undefined)).catch(() => undefined);
    if (job === undefined) {
      part("note").textContent = "The workbench does not answer. Start it again, and open the address that it prints.";
    } else if (job?.state === "running" && job.id === banner.dataset.job) {
      part("progress").textContent = job.progress;
      if (part("note").textContent !== job.note) part("note").textContent = job.note;
      if (job.total) Object.assign(bar, { max: job.total, value: job.done });
      else bar.removeAttribute("value");
    } else {
      const own = job?.page === location.pathname;
      const next = job?.state === "done" ? job.then : job?.page;
      // Someone who is typing, or working on another page, is told and not interrupted.
      if (job && job.state !== "running" && (edited || !(own || ["/", job.then].includes(location.pathname)))) {
        showEnd(banner, job, next);
      } else if (own && next !== location.pathname) location.assign(next);
      else location.reload();
      return;
    }
  }
}

function showEnd(banner, job, next) {
  const text = document.createElement("div");
  text.role = "status";
  text.textContent = `${job.title}: ${{ done: "finished", failed: "stopped" }[job.state] ?? job.state}.`;
  const link = Object.assign(document.createElement("a"), { href: next, className: "button", textContent: "Show" });
  banner.replaceChildren(text, link);
  banner.dataset.state = job.state;
  for (const button of document.querySelectorAll("[data-waits]")) Object.assign(button, { disabled: false, title: "" });
}

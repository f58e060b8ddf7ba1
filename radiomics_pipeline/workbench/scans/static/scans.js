// Someone who turns a page of the list, or filters it, stays at the list.
const query = new URLSearchParams(location.search);
if ((query.has("page") || query.has("q")) && !query.has("said")) document.querySelector("#pairs")?.scrollIntoView();

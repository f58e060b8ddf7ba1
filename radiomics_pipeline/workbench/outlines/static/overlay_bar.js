// The viewer's choice of an overlay. The bar's `data-shown` names the overlay once it has been put in the view.

export class OverlayBar {
  constructor(element, scan, view, redraw) {
    Object.assign(this, { element, scan, view, redraw });
    [this.choice, this.opacity, this.legend] = ["select", "input", ".viewer-legend"].map((part) => element.querySelector(part));
    for (const [label, overlays] of Object.entries(Object.groupBy(scan.overlays, ({ group }) => group))) {
      const group = Object.assign(document.createElement("optgroup"), { label });
      group.append(...overlays.map(({ title, key }) => new Option(title, key)));
      this.choice.append(group);
    }
    element.hidden = !scan.overlays.length;
    // The choice holds from one patient to the next.
    const kept = JSON.parse(sessionStorage.getItem("overlay")) ?? {};
    if (scan.overlays.some(({ key }) => key === kept.key)) this.choice.value = kept.key;
    view.opacity = this.opacity.value = kept.opacity ?? this.opacity.valueAsNumber;
    this.choice.addEventListener("change", () => this.show());
    this.opacity.addEventListener("input", () => {
      view.opacity = this.opacity.valueAsNumber;
      this.keep();
      redraw();
    });
    if (this.choice.value) this.show();
  }

  keep() {
    sessionStorage.setItem("overlay", JSON.stringify({ key: this.choice.value, opacity: this.view.opacity }));
  }

  async show() {
    const key = this.choice.value;
    this.keep();
    this.put(null, key ? ["Loading…"] : []);
    delete this.element.dataset.shown;
    const overlay = key ? await this.scan.overlay(key).catch((error) => error) : null;
    if (key !== this.choice.value) return;
    if (overlay instanceof Error) this.put(null, [`This cannot be shown: ${overlay.message}`]);
    else this.put(overlay, overlay?.legend() ?? []);
    this.element.dataset.shown = key;
  }

  put(overlay, legend) {
    this.view.overlay = overlay;
    this.opacity.parentElement.hidden = !overlay;
    this.legend.replaceChildren(...legend);
    this.redraw();
  }
}

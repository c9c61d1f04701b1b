// Moves the explorer's chart, table and sentence with its sliders. Every figure comes from the audit's sweep.
(() => {
  const form = document.getElementById("explorer");
  const data = JSON.parse(form.querySelector("script").textContent);
  const reference = data.groups.findIndex((group) => group.reference);
  const sliders = [...form.querySelectorAll("input[type=range]")];
  const [left, right, top, bottom] = [36, 222, 8, 138];

  let dragging = false;
  // The slider that was moved last, until the other mode's sliders have taken its cut-off.
  let moved = null;

  const fill = (pattern, values) => pattern.map((part) => (part.slot ? values[part.slot] : part)).join("");
  const fixed = (number, digits, style = "decimal") =>
    number.toLocaleString(document.documentElement.lang, { style, minimumFractionDigits: digits, maximumFractionDigits: digits });

  function percent(share) {
    if (Number.isNaN(share)) return "—";
    const [bound, shown] = share > 0 && share < 0.0005 ? ["<", 0.001] : share < 1 && share >= 0.9995 ? [">", 0.999] : ["", share];
    return bound + fixed(shown, 1, "percent");
  }

  // Takes more digits where two would put a ratio on an edge that it is not on.
  function ratioText(ratio) {
    if (!Number.isFinite(ratio)) return data.words.noRatio;
    const edges = [0, data.minRatio, 1 / data.minRatio].filter((edge) => Math.abs(ratio - edge) > 1e-5);
    let digits = 2;
    while (digits < 8 && edges.some((edge) => (ratio.toFixed(digits) - edge) * (ratio - edge) < 1e-18)) digits += 1;
    return fill(data.words.ratio, { ratio: fixed(ratio, digits) });
  }

  // A slider stops only where there is something to show, and goes on the way that it was moved.
  function settle(slider) {
    const place = slider.id.slice("cutoff-".length);
    const counted = (step) => data.groups.flatMap((group, at) => (group.selected[step] === null ? [] : [at]));
    const shows = (groups) => (place === "all" ? groups.includes(reference) && groups.length > 1 : groups.includes(+place));
    const stops = [...data.cutoffs.keys()].filter((step) => shows(counted(step)));
    const [wanted, last] = [+slider.value, +(slider.dataset.stop ?? slider.value)];
    const onward = stops.filter((stop) => (stop - last) * (wanted - last) > 0);
    const distance = (stop) => Math.abs(stop - wanted);
    const nearest = (steps) => steps.reduce((one, other) => (distance(other) < distance(one) ? other : one));
    slider.value = slider.dataset.stop = nearest(onward.length && Math.abs(wanted - last) === 1 && !dragging ? onward : stops);
  }

  function add(parent, tag, attributes, text = "") {
    const element = document.createElementNS(`http://www.w3.org/${tag === "p" ? "1999/xhtml" : "2000/svg"}`, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return parent.appendChild(element);
  }

  const across = (step) => left + ((right - left) * (data.places[step] - data.places[0])) / (data.places.at(-1) - data.places[0]);
  const up = (share) => bottom - (bottom - top) * share;
  const stroke = (group) => ({ fill: "none", stroke: group.colour, "stroke-width": 1.9, "stroke-dasharray": group.dash.join(" ") });

  // Draws a panel for each rate and a key for each group, and gives the dots that mark the chosen cut-offs.
  function draw() {
    const chart = document.getElementById("explorer-chart");
    const key = add(chart, "p", { class: "key" });
    for (const group of data.groups) {
      const entry = key.appendChild(document.createElement("span"));
      add(add(entry, "svg", { width: 26, height: 10 }), "path", { d: "M0 5h26", ...stroke(group) });
      entry.append(group.label);
    }
    return data.panels.flatMap(([rate, heading]) => {
      const panel = add(chart, "p", {}, heading);
      const svg = add(panel, "svg", { viewBox: "0 0 228 172", "font-size": 11, fill: "#55606e" });
      for (const share of [0, 0.5, 1]) {
        add(svg, "path", { d: `M${left} ${up(share)}H${right}`, stroke: "#d9dee4" });
        add(svg, "text", { x: left - 5, y: up(share) + 4, "text-anchor": "end" }, fixed(share, 0, "percent"));
      }
      add(svg, "text", { x: left, y: bottom + 15 }, data.cutoffs[0]);
      add(svg, "text", { x: right, y: bottom + 15, "text-anchor": "end" }, data.cutoffs.at(-1));
      add(svg, "text", { x: (left + right) / 2, y: bottom + 28, "text-anchor": "middle" }, data.words.cutoff);
      const curves = data.groups.map((group) => group.rates[rate] ?? []);
      data.groups.forEach((group, place) => {
        const points = curves[place].flatMap((share, step) => (share === null ? [] : [across(step), up(share)]));
        add(svg, "polyline", { points: points.join(" "), ...stroke(group) });
      });
      return data.groups.map((group, place) => ({ dot: add(svg, "circle", { fill: group.colour }), curve: curves[place], place }));
    });
  }

  function carry({ target }) {
    if (target.type === "range") moved = target;
    else if (moved) {
      for (const slider of sliders.filter((one) => one.closest("[data-mode]").dataset.mode === target.value)) {
        slider.value = slider.dataset.stop = moved.value;
      }
      moved = null;
    }
  }

  function update() {
    const mode = form.elements.mode?.value ?? "common";
    for (const panel of form.querySelectorAll("[data-mode]")) panel.hidden = panel.dataset.mode !== mode;
    for (const slider of sliders) {
      settle(slider);
      slider.setAttribute("aria-valuetext", data.cutoffs[slider.value]);
      slider.nextElementSibling.textContent = data.cutoffs[slider.value];
    }
    const steps = data.groups.map((_, place) => +form.elements[`cutoff-${mode === "common" ? "all" : place}`].value);
    const rate = (criterion, place) => data.groups[place].rates[data.rateOf[criterion]]?.[steps[place]] ?? NaN;

    for (const row of form.querySelectorAll("[data-group]")) {
      const place = +row.dataset.group;
      for (const cell of row.querySelectorAll("[data-count]")) {
        const count = data.groups[place][cell.dataset.count]?.[steps[place]] ?? null;
        cell.textContent = count === null ? "—" : fixed(count, 0);
      }
      for (const { dataset: { criterion }, children } of row.querySelectorAll("[data-criterion]")) {
        children[0].textContent = percent(rate(criterion, place));
        children[1].textContent = place === reference ? "" : ratioText(rate(criterion, place) / rate(criterion, reference));
      }
    }

    const ranked = data.groups
      .map((group, place) => ({ who: group.who, share: rate(data.lead, place) }))
      .filter(({ share }) => !Number.isNaN(share))
      .sort((one, other) => other.share - one.share);
    const [high, low] = [ranked[0], ranked.at(-1)];
    const absent = [...data.groups.filter((_, place) => Number.isNaN(rate(data.lead, place))).map(({ label }) => label), ...data.unswept];
    const leftOut = absent.length ? ` ${fill(data.words.leftOut, { groups: absent.join("; ") })}` : "";
    document.getElementById("explorer-sentence").textContent = ranked.length < 2
      ? data.words.tooFew
      : fill(data.words.sentence, {
        first: high.who, second: low.who, high: percent(high.share), low: percent(low.share), gap: fixed(100 * (high.share - low.share), 1),
      }) + leftOut;
    for (const { dot, curve, place } of dots) {
      const share = curve[steps[place]] ?? null;
      dot.setAttribute("r", share === null ? 0 : 4.5);
      dot.setAttribute("transform", `translate(${across(steps[place])} ${up(share)})`);
    }
  }

  const dots = draw();
  form.addEventListener("input", carry);
  form.addEventListener("pointerdown", () => (dragging = true));
  form.addEventListener("keydown", () => (dragging = false));
  form.addEventListener("input", update);
  form.addEventListener("reset", () => {
    moved = null;
    for (const slider of sliders) delete slider.dataset.stop;
    setTimeout(update);
  });
  form.addEventListener("submit", (submission) => submission.preventDefault());
  form.hidden = false;
  update();
})();

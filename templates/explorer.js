// Moves the explorer's chart, table and sentence with its sliders. Every figure comes from the audit's sweep.
(async () => {
  const form = document.getElementById("explorer");
  const data = JSON.parse(form.querySelector("script").textContent);
  const reference = data.groups.findIndex((group) => group.reference);
  const options = { actions: false, renderer: "svg", defaultStyle: false, tooltip: false, ast: true };
  const { view } = await vegaEmbed("#explorer-chart", data.chart, options);

  let dragging = false;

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

  function update() {
    const mode = form.elements.mode?.value ?? "common";
    for (const panel of form.querySelectorAll("[data-mode]")) panel.hidden = panel.dataset.mode !== mode;
    for (const slider of form.querySelectorAll("input[type=range]")) {
      settle(slider);
      slider.setAttribute("aria-valuetext", data.cutoffs[slider.value]);
      slider.nextElementSibling.textContent = data.cutoffs[slider.value];
    }
    const steps = data.groups.map((_, place) => +form.elements[`cutoff-${mode === "common" ? "all" : place}`].value);
    const rate = (criterion, place) => data.groups[place].rates[criterion][steps[place]] ?? NaN;

    for (const row of form.querySelectorAll("[data-group]")) {
      const place = +row.dataset.group;
      for (const cell of row.querySelectorAll("[data-count]")) {
        const count = data.groups[place][cell.dataset.count][steps[place]];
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
    document.getElementById("explorer-sentence").textContent = ranked.length < 2
      ? data.words.tooFew
      : fill(data.words.sentence, {
        first: high.who, second: low.who, high: percent(high.share), low: percent(low.share), gap: fixed(100 * (high.share - low.share), 1),
      });
    view.signal("steps", steps).runAsync();
  }

  form.addEventListener("pointerdown", () => (dragging = true));
  form.addEventListener("keydown", () => (dragging = false));
  form.addEventListener("input", update);
  form.addEventListener("reset", () => setTimeout(update));
  form.addEventListener("submit", (submission) => submission.preventDefault());
  form.hidden = false;
  update();
})();

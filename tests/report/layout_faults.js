// Lists what a reader would find cut, hidden or too small. With `scrolls`, the appendix's tables may scroll.
async (scrolls) => {
  const faults = [];
  const report = (fault, element) => faults.push(`${fault}: ${element.textContent.trim().slice(0, 70)}`);
  const page = document.documentElement;
  if (page.scrollWidth > page.clientWidth) faults.push("the page is too wide");

  for (const frame of document.querySelectorAll(".scroll")) {
    if (!frame.checkVisibility() || frame.scrollWidth <= frame.clientWidth + 1) continue;
    if (!scrolls || !frame.closest("[aria-labelledby=appendix], details")) report("runs off the side", frame);
    frame.scrollLeft = frame.scrollWidth;
    const [name, edge] = [frame.querySelector("tbody tr > *"), frame].map((one) => one.getBoundingClientRect());
    if (Math.abs(name.left - edge.left) > 1 || name.width > 0.6 * edge.width) report("scrolling hides a column", frame);
  }

  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 5;
  const bench = document.body.appendChild(document.createElement("div"));
  for (const image of [...document.querySelectorAll("figure img")].filter((one) => one.checkVisibility())) {
    await image.decode();
    if (image.getBoundingClientRect().width < 0.8 * image.naturalWidth) report("shrunk", image.closest("figure"));
    bench.innerHTML = new TextDecoder().decode(Uint8Array.from(atob(image.currentSrc.split(",")[1]), (one) => one.charCodeAt()));
    const frame = bench.firstChild.getBoundingClientRect();
    const texts = [...bench.querySelectorAll("text:not([opacity='0'])")].filter((one) => one.textContent).map((one) => [one, one.getBoundingClientRect()]);
    texts.forEach(([text, box], place) => {
      if (box.left < frame.left - 2 || box.right > frame.right + 2 || box.top < frame.top - 4) report("cut", text);
      const slants = /rotate\(3[0-5]\d/.test(text.getAttribute("transform"));
      if (!slants && texts.slice(0, place).some(([, other]) => meet(box, other))) report("overprinted", text);
    });
  }
  bench.remove();
  return faults;
}

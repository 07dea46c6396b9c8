// What is cut off or overlaps on the page, in words.
() => {
  const faults = [], slack = 1.5, box = (part) => part.getBoundingClientRect();
  const inside = (a, b) => a.left > b.left - slack && a.right < b.right + slack && a.top > b.top - slack && a.bottom < b.bottom + slack;
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > slack && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2 * slack;
  const apart = (parts) => parts.forEach((one, at) => parts.slice(0, at).forEach((other) => {
    if (meet(box(one), box(other))) faults.push(`"${one.textContent}" overlaps "${other.textContent}"`);
  }));
  const shown = (within, selector) => [...within.querySelectorAll(selector)].filter((part) => box(part).width);

  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is wider than the window");
  for (const card of shown(document, ".card")) {
    const parts = shown(card, "h3, p, li, dt, dd, th, td, button, select, input, output, canvas, figure > svg, .drawing > svg, .legend");
    for (const part of parts) if (!inside(box(part), box(card))) faults.push(`"${part.textContent}" leaves its card`);
    apart(parts);
  }
  for (const svg of shown(document, "figure > svg, .drawing > svg")) {
    const texts = shown(svg, "text");
    for (const text of texts) if (!inside(box(text), box(svg))) faults.push(`"${text.textContent}" is cut off`);
    if (/NaN|undefined|Infinity/.test(svg.outerHTML)) faults.push(`"${svg.parentElement.ariaLabel}" has a missing number`);
    apart(texts);
  }
  for (const figure of shown(document, "figure")) if (!figure.firstChild) faults.push(`"${figure.ariaLabel}" is not drawn`);
  if (/NaN|undefined|null|\[object/.test(document.querySelector("main").innerText)) faults.push("a value is missing in the text");
  return faults;
}

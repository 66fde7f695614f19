export const REPORT_STYLE = `
:root { color-scheme: light dark; --line: light-dark(#dde1e6, #363b42); --dim: light-dark(#565e69, #a4acb7); }
body { margin: 0; font: 14px/1.5 system-ui, sans-serif; }
main { max-width: 1100px; margin: auto; padding: 16px 24px 48px; overflow-wrap: anywhere; }
h2 { margin: 28px 0 8px; font-size: 17px; }
h3 { margin: 0; font-size: 14px; }
p { margin: 6px 0; color: var(--dim); }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: 6px 16px 6px 0; border-bottom: 1px solid var(--line); text-align: left; }
th, dt { color: var(--dim); font-weight: 600; }
main > details { padding: 8px 0; border-bottom: 1px solid var(--line); }
summary { cursor: pointer; }
.badges { display: flex; flex-wrap: wrap; gap: 4px 6px; margin: 4px 0 0 16px; font-size: 12px; }
.badge { padding: 0 7px; border-radius: 4px; font-size: 12px; font-weight: 400; background: light-dark(#eef0f3, #2a2e34); }
.good { background: light-dark(#dff3e4, #17351f); color: light-dark(#14592a, #9be0ad); }
.bad { background: light-dark(#fde4e2, #45201d); color: light-dark(#92221a, #ffb4ac); }
.failed { background: light-dark(#fdf0d0, #40330f); color: light-dark(#6d4c00, #f2d27a); }
details > dl { margin-left: 16px; }
dt { margin-top: 8px; }
dd { margin: 2px 0 0; white-space: pre-wrap; }
pre { margin: 0; font-size: 12px; white-space: pre-wrap; }
.answers { display: grid; grid-template-columns: repeat(auto-fit, minmax(280px, 1fr)); gap: 12px; margin-left: 16px; }
.answers section { padding: 8px 12px; border: 1px solid var(--line); border-radius: 6px; }
.answers dl { margin: 0; }
`;

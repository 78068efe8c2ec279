export const STYLE = `
:root { color-scheme: light dark; --line: light-dark(#d0d4da, #444b55); --dim: light-dark(#555d68, #a8b0bb);
  --soft: light-dark(#f2f4f7, #22262c); --alarm: light-dark(#a33100, #ffab80); }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { max-width: 72rem; margin: 0 auto; padding: 1rem; font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.4rem; }
p, ul { margin: .4rem 0; }
.dim { color: var(--dim); }
.tools, .legend, summary, .command { display: flex; flex-wrap: wrap; align-items: center; gap: .3rem 1rem; }
.tools { position: sticky; top: 0; z-index: 1; padding: .6rem 0; background: Canvas; }
input, button { font: inherit; padding: .3rem .6rem; }
#filter { flex: 1 1 16rem; min-width: 0; }
.legend { margin-bottom: .8rem; font-size: .85rem; }
.legend span { display: flex; align-items: center; gap: .3rem; }
details { border-top: 1px solid var(--line); }
summary { padding: .55rem .2rem; cursor: pointer; outline-offset: -2px; }
summary:hover { background: var(--soft); }
summary b { flex: 1 1 12rem; }
summary b::before { content: "▸ "; }
[open] summary b::before { content: "▾ "; }
.alarm { color: var(--alarm); font-weight: 600; }
.body { padding: 0 .2rem 1rem; }
.finding { margin: .6rem 0; padding-left: .8rem; border-left: 3px solid var(--line); }
.finding ul { padding-left: 1.2rem; }
code, .finding li { font: .85rem/1.5 ui-monospace, monospace; }
.command code { padding: .35rem .6rem; background: var(--soft); user-select: all; }
.calendar { display: grid; grid-template-columns: repeat(auto-fill, 9.5rem); gap: .8rem; margin-top: .8rem; }
.month { display: grid; grid-template-columns: repeat(7, 1.25rem); gap: 2px; align-content: start; font-size: .75rem; text-align: center; }
.month b { grid-column: 1 / -1; text-align: left; font-size: .85rem; }
i { display: block; width: 1.25rem; height: 1.25rem; border-radius: 3px; font: 700 .8rem/1.25rem system-ui, sans-serif; text-align: center; }
i.visible { background: #cfe3f7; color: #0b4a86; }
i.hidden { background: #a33100; color: #fff; }
i.doubled { background: #f5c542; color: #000; }
i.unknown { background: #666; color: #fff; }
i.empty { box-shadow: inset 0 0 0 1px var(--dim); }
`;

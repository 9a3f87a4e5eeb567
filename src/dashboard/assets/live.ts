// The dashboard's only script of its own. The pages work without it, and it keeps them up to date.

declare const Idiomorph: { morph(old: Element, fresh: Element, options: object): void };

const INTERVAL = 1500;
const TYPING_PAUSE = 120;

const toggle = document.querySelector<HTMLButtonElement>('#live');
const stale = document.querySelector<HTMLElement>('#stale');
let paused = false;

/** Replaces the parts marked `data-live` by the server's latest, keeping focus, scrolling and any open form. */
async function refresh(): Promise<void> {
  let trouble = '';
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(10_000) });
    if (response.redirected) return location.assign(response.url);
    const page = new DOMParser().parseFromString(await response.text(), 'text/html');
    if (response.ok) show(page);
    else trouble = page.querySelector('#error')?.textContent ?? `The server answered ${response.status}.`;
  } catch {
    trouble = 'The server does not answer.';
  }
  stale!.hidden = trouble === '';
  const text = trouble && `This page is out of date. ${trouble}`;
  if (stale!.textContent !== text) stale!.textContent = text;
}

function show(page: Document): void {
  document.title = page.title;
  const selection = getSelection();
  // Text that is being copied stays as it is until the selection ends.
  const isSelected = (node: Node): boolean =>
    node instanceof Text && selection?.isCollapsed === false && selection.containsNode(node, true);
  const beforeNodeMorphed = (node: Node): boolean =>
    !isSelected(node) && !(node instanceof Element && node.matches(':popover-open'));
  for (const part of document.querySelectorAll('[data-live]')) {
    const fresh = page.getElementById(part.id);
    if (fresh) Idiomorph.morph(part, fresh, { callbacks: { beforeNodeMorphed } });
  }
}

async function keepFresh(): Promise<void> {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, INTERVAL));
    if (!paused && !document.hidden) await refresh();
  }
}

/** Puts the browser's time zone in a cookie, so that the server can show times in that zone. */
function tellZone(): void {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const cookie = `cronce-zone=${encodeURIComponent(zone)}`;
  if (document.cookie.split('; ').includes(cookie)) return;
  document.cookie = `${cookie}; path=${new URL(document.baseURI).pathname}; max-age=31536000; samesite=lax`;
  const shown = document.documentElement.dataset.zone;
  if (shown && shown !== zone && document.cookie.includes(cookie)) location.reload();
}

/** Posts the form's current values to `path`. Returns the reply's text, or undefined unless the status is 200. */
async function ask(
  path: string,
  form: HTMLFormElement,
  changes: Record<string, string> = {},
): Promise<string | undefined> {
  const body = new URLSearchParams({ ...(Object.fromEntries(new FormData(form)) as object), ...changes });
  const response = await fetch(path, { method: 'POST', body }).catch(() => undefined);
  return response?.status === 200 ? response.text() : undefined;
}

function previewWhileTyping(form: HTMLFormElement): void {
  let [timer, latest] = [0, 0];
  const preview = async (): Promise<void> => {
    const own = ++latest;
    const markup = await ask('preview', form);
    const shown = document.querySelector('#preview')!;
    if (own === latest && markup !== undefined) shown.innerHTML = markup;
  };
  for (const part of [form.querySelector('#preview')!.parentElement!, form.querySelector('#field-more')!])
    part.addEventListener('input', () => {
      clearTimeout(timer);
      timer = setTimeout(() => void preview(), TYPING_PAUSE);
    });
}

/** The YAML view opens with what the other inputs hold, unless somebody has typed in it. */
function fillYamlView(form: HTMLFormElement): void {
  const [view, kinds] = [
    form.querySelector<HTMLTextAreaElement>('#field-action')!,
    form.kind as RadioNodeList,
  ];
  let [kind, isTyped] = [kinds.value, kinds.value === 'yaml'];
  const follow = async (): Promise<void> => {
    const before = kind;
    kind = kinds.value;
    form.querySelector<HTMLElement>('#yaml-left-out')!.hidden = kind === 'yaml' || !isTyped;
    if (kind !== 'yaml' || before === 'yaml' || isTyped) return;
    const text = await ask('preview/action', form, { kind: before });
    if (text !== undefined && !isTyped) view.value = text;
  };
  view.addEventListener('input', () => (isTyped = true));
  form.addEventListener('change', () => void follow());
}

tellZone();

toggle?.addEventListener('click', () => {
  paused = !paused;
  toggle.textContent = paused ? 'Paused' : 'Live';
  toggle.classList.toggle('paused', paused);
});
if (toggle) void keepFresh();

// Empty filters stay out of the URL.
for (const form of document.querySelectorAll<HTMLFormElement>('form.filters:not([method])')) {
  form.addEventListener('formdata', ({ formData }) => {
    for (const [name, value] of Array.from(formData)) if (value === '') formData.delete(name);
    if (!formData.has('since') && !formData.has('until')) formData.delete('zone');
  });
}

// The plan shown is for the filters that were last previewed, so editing a filter disables the start button.
document.querySelector('#scope')?.addEventListener('input', () => {
  const start = document.querySelector<HTMLButtonElement>('#start');
  if (start) Object.assign(start, { disabled: true, textContent: 'Preview the new filters first' });
});

const editor = document.querySelector<HTMLFormElement>('#editor');
if (editor) {
  previewWhileTyping(editor);
  fillYamlView(editor);
}

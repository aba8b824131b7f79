/** Installs the event listeners of all steppers. Reports embed its source, so it must not reference outer bindings. */
export function installSteppers(): void {
  document.addEventListener('click', ({ target }) => {
    const button = (target as Element).closest<HTMLElement>('[data-move]');
    const slider = button?.parentElement?.querySelector('input');
    slider?.stepUp(Number(button?.dataset.move));
    slider?.dispatchEvent(new Event('input', { bubbles: true }));
  });
  document.addEventListener('input', ({ target }) => {
    const slider = target as HTMLInputElement;
    const scene = slider.closest('.stepper')?.closest('.scene');
    if (!scene) return;
    let visibleKeys: Set<string> | undefined;
    for (const step of scene.querySelectorAll<HTMLElement>('[data-step]')) {
      step.hidden = step.dataset.step !== slider.value;
      if (!step.hidden && step.dataset.keys !== undefined) visibleKeys = new Set(step.dataset.keys.split(','));
    }
    for (const link of scene.querySelectorAll<SVGElement>('[data-key]')) {
      link.setAttribute('display', !visibleKeys || visibleKeys.has(link.dataset.key as string) ? 'inline' : 'none');
    }
  });
}

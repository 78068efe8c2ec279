import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const findOnPath = () =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);

/** The `chromium` on PATH. As root, Debian's is installed if there is none. */
export function launchChromium() {
  if (!findOnPath()) {
    if (process.getuid?.() !== 0)
      throw new Error('The page is tested in chromium, which is not on PATH. Install it and try again.');
    execFileSync('apt-get', ['update', '-qq']);
    execFileSync('apt-get', ['install', '-y', '-qq', '--no-install-recommends', 'chromium', 'fonts-dejavu-core']);
  }
  return chromium.launch({ executablePath: findOnPath(), args: ['--disable-gpu', '--disable-quic'] });
}

import { install } from '../../sandbox/engines/install.ts';

/** Installs before any test starts, so that a slow download does not count against a test's time limit. */
export default async function setup() {
  await install('python');
  await install('node24');
  await install('tofu');
}

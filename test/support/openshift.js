import { addCustomKinds } from './crds.js';

export function addOpenShiftCrds(plane) {
  return addCustomKinds(plane, 'PinnedImageSet', 'MachineConfigPool');
}

/** The three kinds that name mirrors, and MachineConfigNode. */
export function addDisconnectedCrds(plane) {
  const mirrorKinds = ['ImageDigestMirrorSet', 'ImageTagMirrorSet', 'ImageContentSourcePolicy'];
  return addCustomKinds(plane, ...mirrorKinds, 'MachineConfigNode');
}

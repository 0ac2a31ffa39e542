/** The part of an image that its start-up code copies to SRAM: code first, then variables. */

import { FLASH_BASE, RAM_BASE, RAM_WINDOW } from "../mcu/memory.js";

/** The Pico SDK's table of copies follows the vectors and the reset handler. */
const TABLE_BEFORE = 0x400;

export interface Copy {
  address: number;
  bytes: Buffer;
}

/** A wrong guess does no harm: nothing is run from a copy that SRAM does not hold. */
export function findCopy(image: Buffer): Copy {
  for (let at = 0; at + 12 <= Math.min(TABLE_BEFORE, image.length); at += 4) {
    const [from, address, end] = [0, 4, 8].map((field) => image.readUInt32LE(at + field));
    const offset = from - FLASH_BASE;
    const isInRam = address >= RAM_BASE && address < end && end <= RAM_BASE + RAM_WINDOW;
    if (isInRam && offset >= 0 && offset + end - address <= image.length) {
      return { address, bytes: image.subarray(offset, offset + end - address) };
    }
  }
  return { address: RAM_BASE, bytes: image.subarray(0, 0) };
}

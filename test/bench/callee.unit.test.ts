import { Callee } from './contenders/tasks/callee';

const OUT_OF_TURN = 'a call was repeated, or began before the last of its key had ended';

/** The calls of each step run at once. A call is written as its key and its number. */
async function faultsOf(steps) {
  const callee = new Callee(2);
  for (const key of 'abc') callee.watch(key, () => undefined);
  for (const step of steps) {
    await Promise.all(step.map(([key, number]) => callee.call({ key, number: Number(number) })));
  }
  return [...callee.faults];
}

test.each([
  ['calls in turn', [['a1', 'b1'], ['a2']], []],
  ['two calls of one key at once', [['a1', 'a2']], [OUT_OF_TURN]],
  ['calls out of order', [['a2'], ['a1']], [OUT_OF_TURN]],
  ['a repeat', [['a1'], ['a1']], [OUT_OF_TURN]],
  ['more calls than the concurrency', [['a1', 'b1', 'c1']], ['too many calls ran at once']],
])('the callee judges %s', async (_name, steps, faults) => {
  expect(await faultsOf(steps)).toEqual(faults);
});

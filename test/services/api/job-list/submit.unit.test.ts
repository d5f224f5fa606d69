import { submitList } from '../../../../services/api/job-list/submit';
import { salesFamily as family } from '../../../../shared/features/shop/sales/family';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

/** Entries of one key. An urgent one and an ordinary one cannot go to Redis together. */
const checked = async (id, urgent = false) => ({
  family,
  submission: { request: { id }, route: { set: family.singleKey.number, keyHash: 1 }, urgent },
});

async function submit(checks, dispatchMs = 0) {
  const queued = [];
  const intake = {
    waiters: { watch: () => undefined },
    findRepeat: async () => undefined,
    dispatch({ request }) {
      queued.push(request.id);
      return new Promise((resolve) => setTimeout(resolve, dispatchMs, request));
    },
  };
  const answers = submitList(intake, checks, { ordered: true, waitMs: 0 });
  await jest.advanceTimersByTimeAsync(60_000);
  return { queued, answers: (await answers).map(({ job, error }) => job?.id ?? error.code) };
}

test('an entry whose check takes over 5 s is refused and never queued; the others go on', async () => {
  const after = (ms, id) => new Promise((resolve) => setTimeout(resolve, ms, checked(id)));
  expect(await submit([after(4900, 'a'), after(5100, 'late'), checked('c')])).toEqual({
    queued: ['a', 'c'],
    answers: ['a', 'too_slow', 'c'],
  });
});

test('entries whose turn comes after 20 s are refused and never queued', async () => {
  const checks = ['a', 'b', 'c', 'd', 'e'].map((id, index) => checked(id, index % 2 === 0));
  expect(await submit(checks, 9000)).toEqual({
    queued: ['a', 'b', 'c'],
    answers: ['a', 'b', 'c', 'too_slow', 'too_slow'],
  });
});

import { EventEmitter } from 'node:events';
import { ListAdmission } from '../../../../services/api/job-list/admission';
import { mapInSlices } from '../../../../services/api/job-list/slices';
import { range } from '../../../support/until';

afterEach(() => jest.useRealTimers());

test('other requests have a turn while the entries of a list are checked', async () => {
  jest.useFakeTimers({ doNotFake: ['setImmediate'] });
  const events = [];
  setImmediate(() => events.push('other request'));
  await mapInSlices(range(4), async (entry) => {
    events.push(entry);
    jest.advanceTimersByTime(6);
  });
  expect(events).toEqual([0, 1, 'other request', 2, 3]);
});

describe('long lists', () => {
  let admission;
  let fates;
  beforeEach(() => {
    jest.useFakeTimers();
    [admission, fates] = [new ListAdmission(), []];
  });

  function arrive(headers = { 'content-length': '4000000' }) {
    const request = { headers, res: new EventEmitter() };
    const index = fates.push('waits') - 1;
    admission.enter(request).then(
      () => (fates[index] = 'works'),
      ({ code }) => (fates[index] = code),
    );
    return request;
  }
  const after = async (ms) => (await jest.advanceTimersByTimeAsync(ms), fates.slice(4));

  test('take turns in order of arrival, and a short list passes them', async () => {
    const [first, second] = range(4).map(() => arrive());
    const [impatient] = [
      arrive(),
      arrive({}),
      arrive({ 'content-length': '9', 'content-encoding': 'gzip' }),
    ];
    arrive({ 'content-length': '4096' });
    expect(await after(0)).toEqual(['waits', 'waits', 'waits', 'works']);
    impatient.res.emit('close');
    admission.leave(first);
    first.res.emit('close');
    expect(await after(0)).toEqual(['waits', 'works', 'waits', 'works']);
    second.res.emit('close');
    expect(await after(0)).toEqual(['waits', 'works', 'works', 'works']);
  });

  test('are refused if their turn has not come after 10 s', async () => {
    range(5).forEach(() => arrive());
    expect(await after(9999)).toEqual(['waits']);
    expect(await after(1)).toEqual(['backlog_full']);
    expect(fates[0]).toBe('works');
  });
});

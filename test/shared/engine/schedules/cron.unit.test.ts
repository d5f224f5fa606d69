import { nextTime } from '../../../../shared/engine/operations/cron';

/** The next times. `lateMs` is how long after each time the worker works out the next. */
function timesOf(cron, timeZone, from, count, lateMs) {
  const times = [Date.parse(from)];
  while (times.length <= count) times.push(nextTime({ cron, timeZone }, times.at(-1) + lateMs));
  return times.slice(1).map((time) => new Date(time).toISOString().slice(5, 16));
}

describe.each([0, 70, 600_000])('for a worker that is %i ms late', (lateMs) => {
  test.each([
    [
      'is skipped',
      '30 2 * * *',
      'Europe/Berlin',
      '2027-03-26T12:00Z',
      ['03-27T01:30', '03-28T01:30', '03-29T00:30'],
    ],
    [
      'comes twice',
      '30 2 * * *',
      'Europe/Berlin',
      '2027-10-29T12:00Z',
      ['10-30T00:30', '10-31T00:30', '11-01T01:30'],
    ],
    [
      'comes twice',
      '0 1 * * *',
      'America/New_York',
      '2027-11-06T12:00Z',
      ['11-07T05:00', '11-08T06:00'],
    ],
    [
      'is a skipped midnight',
      '0 0 * * *',
      'America/Santiago',
      '2027-09-04T12:00Z',
      ['09-05T04:00', '09-06T03:00'],
    ],
    [
      'is hourly',
      '0 * * * *',
      'Europe/Berlin',
      '2027-10-30T23:30Z',
      ['10-31T00:00', '10-31T01:00', '10-31T02:00'],
    ],
  ])('a time that %s runs once (%s in %s)', (_case, cron, timeZone, from, expected) => {
    expect(timesOf(cron, timeZone, from, expected.length, lateMs)).toEqual(expected);
  });
});

test('a schedule goes on through a clock change of half an hour', () => {
  const schedule = { cron: '15 2 * * *', timeZone: 'Australia/Lord_Howe' };
  expect(() => nextTime(schedule, Date.parse('2027-04-02T15:15:00.050Z'))).not.toThrow();
});

import { nextTime } from '../../shared/engine/operations/cron';

test('a schedule goes on through a clock change of half an hour', () => {
  const schedule = { cron: '15 2 * * *', timeZone: 'Australia/Lord_Howe' };
  expect(() => nextTime(schedule, Date.parse('2027-04-02T15:15:00.050Z'))).not.toThrow();
});

test('a late run in the repeated hour is the only one of that night', () => {
  const schedule = { cron: '30 2 * * *', timeZone: 'Europe/Berlin' };
  // No worker ran at the first 02:30. One starts at the second 02:10, and makes up for it.
  const next = nextTime(schedule, Date.parse('2027-10-31T01:10:00Z'));
  expect(new Date(next).toISOString()).toBe('2027-11-01T01:30:00.000Z');
});

import type { JSX } from 'preact';
import type { ScheduleView } from '../../../../../shared/engine/schedules/views';
import type { GroupView, TaskView } from '../../../console/tasks';
import type { Address } from '../data/address';
import { linkTo } from '../data/address';
import { withQuery } from '../data/api';
import { count, duration, moment, plural } from '../data/format';
import { Card, FilterBox, Screen } from '../parts/layout';
import { List } from '../parts/list';
import type { Column } from '../parts/table';
import { Name, Pill, Time } from '../parts/text';

/** Each reading counts the waiting table. */
const EVERY_MS = 5000;

function ParkedLink(props: { type: string; group?: string }): JSX.Element {
  const { type, group } = props;
  return (
    <a href={linkTo('jobs', undefined, { show: 'parked', type, group })}>
      <Name of={group ?? type} />
    </a>
  );
}

function Held({ until }: { until: string }): JSX.Element {
  return <Pill tone="accent">held until {moment(until)}</Pill>;
}

function TaskState(task: TaskView): JSX.Element {
  const { served, heldUntil, openBreakers, rateLimit, starts, waiting, running } = task;
  if (!served) return <Pill tone="bad">no worker has it</Pill>;
  if (heldUntil) return <Held until={heldUntil} />;
  if (openBreakers > 0) return <Pill tone="warn">{plural(openBreakers, 'breaker')} open</Pill>;
  const isAtLimit = rateLimit && !rateLimit.perGroup && starts >= rateLimit.count && waiting > 0;
  if (isAtLimit) return <Pill tone="accent">at its rate limit</Pill>;
  return running > 0 ? <Pill tone="good">running</Pill> : <Pill tone="plain">none running</Pill>;
}

function limitsText({ concurrency, groupConcurrency, rateLimit }: TaskView): string {
  const limits = [
    rateLimit &&
      `${plural(rateLimit.count, 'start')} in ${duration(rateLimit.perMs)}${rateLimit.perGroup ? ' for each group' : ''}`,
    groupConcurrency && `${count(groupConcurrency)} at once in a group`,
    `${count(concurrency)} at once in a worker`,
  ];
  return limits.filter(Boolean).join('; ');
}

const LOAD_COLUMNS: Column<GroupView | TaskView>[] = [
  { title: 'Running', kind: 'number', width: 90, cell: ({ running }) => count(running) },
  { title: 'Resting', kind: 'number', width: 90, cell: ({ resting }) => count(resting) },
  { title: 'Waiting', kind: 'number', width: 100, cell: ({ waiting }) => count(waiting) },
];

const TASK_COLUMNS: Column<TaskView>[] = [
  { title: 'Task', width: 180, cell: ({ type }) => <ParkedLink type={type} /> },
  { title: 'Limits', kind: 'prose', cell: (task) => <Name of={limitsText(task)} /> },
  ...LOAD_COLUMNS,
  { title: 'State', width: 230, cell: (task) => <TaskState {...task} /> },
];

const GROUP_COLUMNS: Column<GroupView>[] = [
  { title: 'Group', width: 180, cell: (group) => <ParkedLink {...group} /> },
  { title: 'Type', cell: ({ type }) => type },
  { title: 'Oldest', width: 150, cell: ({ oldestAcceptedAt }) => <Time at={oldestAcceptedAt} /> },
  ...LOAD_COLUMNS,
  { title: 'State', width: 230, cell: ({ heldUntil }) => heldUntil && <Held until={heldUntil} /> },
];

const SCHEDULE_COLUMNS: Column<ScheduleView>[] = [
  { title: 'Type', width: 180, cell: ({ type }) => type },
  { title: 'Cron', cell: ({ cron }) => <code>{cron}</code> },
  { title: 'Its time zone', cell: ({ timeZone }) => timeZone },
  {
    title: 'Last run',
    width: 190,
    cell: ({ lastRunAt, lastJobId }) =>
      lastJobId ? (
        <a href={linkTo('jobs', lastJobId)}>
          <Time at={lastRunAt} />
        </a>
      ) : (
        'None yet'
      ),
  },
  {
    title: 'Next run',
    width: 230,
    cell: ({ nextRunAt }) =>
      nextRunAt ? <Time at={nextRunAt} /> : <Pill tone="warn">no worker has it</Pill>,
  },
];

export function TasksScreen({ filter: { type, group } }: Address): JSX.Element {
  return (
    <Screen title="Tasks">
      <Card title="Limits">
        <List
          of="tasks"
          route="tasks"
          none="This API was given no task of your own."
          everyMs={EVERY_MS}
          columns={TASK_COLUMNS}
          keyOf={({ type }) => type}
        />
      </Card>
      <Card
        title="Groups"
        actions={
          <>
            <FilterBox filter="type" label="Whole type" />
            <FilterBox filter="group" label="Whole group" />
          </>
        }
      >
        <List
          of="groups"
          route={withQuery('groups', { type, group })}
          none={type || group ? 'No group with parked jobs matches.' : 'No group has parked jobs.'}
          pageSize={10}
          everyMs={EVERY_MS}
          columns={GROUP_COLUMNS}
          keyOf={({ type, group }) => `${type} ${group}`}
        />
      </Card>
      <Card title="Schedules">
        <List
          of="schedules"
          route="schedules"
          none="No operation has a schedule."
          columns={SCHEDULE_COLUMNS}
          keyOf={({ type }) => type}
        />
      </Card>
    </Screen>
  );
}

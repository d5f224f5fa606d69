import type { Check } from '../../engine/audit/check';

/**
 * Jobs, verifications and deliveries are each kept for at least a day. So none that is this recent
 * has been deleted.
 */
const RECENT = `now() - interval '12 hours'`;

// A passing check reports the id of its pass, which is a secret that no finding may show.
const RECENT_JOBS = `(select j.id, type, key, sequence, j.status, outcome, finished_at,
    coalesce(passed.id::text, reported) as verification_id
  from keylane.jobs j
  cross join coalesce(outcome->'result'->>'verificationId', outcome->>'verificationId') reported
  left join keylane.verifications passed on passed.pass_id::text = reported
  where (type like 'verification.%' or type = 'contact.release') and finished_at > ${RECENT})`;

/** Compares what the jobs told their callers with what each verification's row says. */
function agreement(name: string, counted: string, stored: string, what: string): Check {
  return {
    name,
    sql: `select format('verification %s: jobs report %s ${what}, its row %s',
        coalesce(v.id::text, 'that has no row'), coalesce(j.total, 0), coalesce(${stored}, 0)) as finding
      from keylane.verifications v
      full join (select verification_id, count(*) as total from ${RECENT_JOBS} j
                 where ${counted} group by 1) j on j.verification_id = v.id::text
      where case when v.sent_at[1] > ${RECENT} then coalesce(j.total, 0) <> ${stored}
                 else j.total > coalesce(${stored}, 0) end`,
  };
}

/**
 * An erasure changes the jobs and the contact in different steps, so they may disagree while it
 * runs. Recipients that are erased, or being erased, are not checked.
 */
const ERASED_KEYS = `values ('email:erased'), ('sms:erased') union all
  select concat(subject #>> '{recipient,channel}', ':', subject #>> '{recipient,to}')
  from keylane.erasures where finished_at is null`;

const succeeded = (verb: string): string =>
  `type = 'verification.${verb}' and status = 'succeeded'`;

/**
 * No finding may show a recipient, the secret id of a pass, or the id of a job whose result has
 * that secret.
 */
export const verificationChecks: Check[] = [
  agreement('every send is counted', succeeded('send'), 'cardinality(v.sent_at)', 'sends'),
  agreement(
    'every wrong code used up an attempt',
    `outcome->>'reason' = 'wrong_code'`,
    'v.wrong_attempts',
    'wrong codes',
  ),
  agreement('a code passes once', succeeded('check'), '(v.verified_at is not null)::int', 'passes'),
  agreement(
    'a verification is consumed once',
    succeeded('consume'),
    `(v.status = 'consumed')::int`,
    'uses',
  ),
  {
    name: 'each send has one delivery',
    sql: `select format('job %s: %s, with %s deliveries', coalesce(j.id, d.job_id),
        case when j.id is null then 'no successful send' else 'a send' end,
        coalesce(d.total, 0)) as finding
      from (select id from ${RECENT_JOBS} j where ${succeeded('send')}) j
      full join (select job_id, count(*) as total from keylane.outbox
                 where kind <> 'webhook' and created_at > ${RECENT} group by 1) d on d.job_id = j.id
      where j.id is null or d.total is distinct from 1`,
  },
  {
    name: 'no recipient gets more codes in an hour than allowed',
    sql: `select format('verification %s: %s sends to its recipient in an hour, of %s allowed',
        id, max(sends), max(allowed)) as finding
      from (select id, max(sends_per_hour) over (partition by recipient) as allowed,
              count(*) over (partition by recipient order by sent
                             range interval '3599.999 seconds' preceding) as sends
            from keylane.verifications, unnest(sent_at) sent where sent > ${RECENT}) s
      where sends > allowed group by id`,
  },
  {
    name: 'a sign-up registers its recipient until released',
    sql: `select format('job %s: its recipient %s', id,
        case when next is null then 'is not registered' else 'signed up again' end) as finding
      from (select id, type, key, lead(type) over (partition by key order by sequence) as next
            from ${RECENT_JOBS} j
            where status = 'succeeded' and key not in (${ERASED_KEYS}) and (type = 'contact.release' or
              type = 'verification.consume' and outcome->'result'->>'purpose' = 'signup')) s
      where type = 'verification.consume' and (next = type or
        next is null and not exists (select from keylane.contacts where recipient = key))`,
  },
];

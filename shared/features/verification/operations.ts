import { hash } from 'node:crypto';
import { z } from 'zod';
import type { Operation } from '../../engine/operations/operation';
import { defineOperation } from '../../engine/operations/operation';
import type { Family } from '../../engine/routing/lanes';
import { issuedId } from '../../platform/input/fields';
import { Problem } from '../../platform/input/problem';
import { assertReachable } from './channels';
import { CodeKeys } from './codes';
import { decideLift, decideRegister, decideRelease } from './contacts';
import { CHECK, LIFT, recipientLedger, SEND } from './ledger';
import type { Requested } from './limits';
import type { CheckInput } from './passing';
import { decideCheck, decideConsume } from './passing';
import type { Recipient } from './recipient';
import { recipientKey, recipientOf } from './recipient';
import { findVerifications } from './records';
import {
  checkRequest,
  liftRequest,
  localeOf,
  recipientRequest,
  sendRequest,
  typedCode,
} from './requests';
import {
  checkRefusals,
  codePassed,
  codeSent,
  consumeRefusals,
  contact,
  sendRefusals,
  verificationReceipt,
} from './schemas';
import type { SendInput, SendRules } from './sending';
import { decideSend } from './sending';
import type { VerificationSettings } from './settings';

export const verificationFamily: Family = {
  name: 'verifications',
  singleKey: { number: 2, name: 'verifications' },
  privateKeys: true,
};

const onRecipient = {
  family: verificationFamily,
  ledger: recipientLedger,
  keys: recipientKey,
} as const;

const consume = defineOperation({
  ...onRecipient,
  name: 'verification.consume',
  summary: 'Spend a passed verification, once; for signup that registers the recipient',
  urgent: true,
  schema: z.strictObject({
    id: issuedId.describe('The `verificationId` that the passing check gave.'),
  }),
  // A job's key is shown and logged, but this id is a secret. So the key has only its hash.
  keys: ({ id }) => `verification:${hash('sha256', id)}`,
  lane: ({ id }) => ({ ofId: id }),
  async resolveKeys(db, inputs) {
    const found = await findVerifications(
      db,
      inputs.map(({ id }) => id),
    );
    const keys = new Map<string | null, string[]>();
    for (const { id, passId, recipient } of found)
      keys.set(id, [recipient]).set(passId, [recipient]);
    return inputs.map(({ id }) => keys.get(id));
  },
  result: verificationReceipt,
  refusals: consumeRefusals,
  decide: decideConsume,
});

function sendRules(settings: VerificationSettings): SendRules {
  const { codeSeconds, codeRenewSeconds, codeAttempts, cooldownSeconds } = settings;
  const { sendsPerHour, requesterSendsPerHour, smsPerHour } = settings;
  const limits = { sendsPerHour, requesterSendsPerHour, smsPerHour };
  return { codeSeconds, codeRenewSeconds, codeAttempts, cooldownSeconds, ...limits };
}

/**
 * Only the API reads these settings. A job carries its rules and its sealed code, so every worker
 * decides it by the settings of the API that accepted it.
 */
export function verificationOperations(
  settings: VerificationSettings,
): Record<'send' | 'check' | 'consume' | 'register' | 'release' | 'lift', Operation> {
  const known = settings.secret === undefined ? undefined : new CodeKeys(settings.secret);
  const keys = (): CodeKeys => {
    if (known) return known;
    throw new Problem(400, 'not_configured', 'Verification needs KEYLANE_SECRET to be set.');
  };
  const recipient = ({ channel, to, country }: z.output<typeof recipientRequest>): Recipient =>
    recipientOf(channel, to, country ?? settings.defaultCountry);
  // The requester is hashed while the request is read, so that its text is never queued.
  const requested = (request: z.output<typeof liftRequest>): Recipient & Requested => ({
    ...recipient(request),
    requester: request.requester && keys().requester(request.requester),
  });
  const onContact = {
    ...onRecipient,
    admin: true,
    schema: recipientRequest.transform(recipient),
    result: contact,
    refusals: [],
  };

  const send = defineOperation({
    ...onRecipient,
    name: SEND,
    summary: 'Send a code by email or SMS',
    schema: sendRequest.transform((request) => {
      const locale = localeOf(request.locale) ?? settings.defaultLocale;
      const again = request.again || undefined;
      // `enrich` adds the code and the rules later. They may differ each time, and would make a
      // repeat look like another request if they were added here.
      return { ...requested(request), purpose: request.purpose, locale, again } as SendInput;
    }),
    enrich(input) {
      const offer = keys().draw(input, settings.codeDigits);
      assertReachable(settings, input);
      return Promise.resolve({ ...input, offer, rules: sendRules(settings) });
    },
    result: codeSent,
    refusals: sendRefusals,
    decide: decideSend,
  });

  const check = defineOperation({
    ...onRecipient,
    name: CHECK,
    summary: 'Check the code that someone typed',
    // The typed code is hashed here, so that not even the job's id is derived from the plain code.
    schema: checkRequest.transform((request) => {
      const scope = { ...requested(request), purpose: request.purpose };
      const digest = keys().digest(scope, typedCode(request.code, settings.codeDigits));
      return { ...scope, digest } as CheckInput;
    }),
    enrich(input) {
      const { verifiedSeconds, requesterWrongCodesPerHour } = settings;
      return Promise.resolve({ ...input, verifiedSeconds, requesterWrongCodesPerHour });
    },
    result: codePassed,
    refusals: checkRefusals,
    decide: decideCheck,
  });

  const register = defineOperation({
    ...onContact,
    name: 'contact.register',
    summary: 'Mark a recipient as registered',
    decide: decideRegister,
  });

  const release = defineOperation({
    ...onContact,
    name: 'contact.release',
    summary: 'Free a recipient for a new sign-up, and end its codes and passes',
    decide: decideRelease,
  });

  const lift = defineOperation({
    ...onContact,
    name: LIFT,
    summary: "Lift a recipient's limits, so that a code can be sent at once",
    schema: liftRequest.transform(requested),
    decide: decideLift,
  });

  return { send, check, consume, register, release, lift };
}

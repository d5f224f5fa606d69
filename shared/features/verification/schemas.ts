import { z } from 'zod';
import { refusal } from '../../engine/operations/outcome';
import { time } from '../../platform/input/fields';
import { CHANNELS } from './recipient';

export const contact = z.object({
  channel: z.enum(CHANNELS).describe('How the recipient is reached.'),
  to: z.string().describe('A lower-case address, or a number in E.164.'),
});

export const verificationReceipt = z.object({
  verificationId: z.uuid().describe("The verification's id."),
  ...contact.shape,
  purpose: z.string().describe('What the code is for, such as `signup`.'),
});

export const codePassed = verificationReceipt.extend({
  verificationId: z.uuid().describe('A fresh secret id, and the only one that can be consumed.'),
  expiresAt: time.describe('Until when it can be consumed.'),
});

export const codeSent = verificationReceipt.extend({
  expiresAt: time.describe('When the code runs out.'),
  resendAfterSeconds: z.int().describe('How long until another send is allowed.'),
});

const retryAfterSeconds = z.int().describe('How long until the limit allows it.');
export const limitScope = z
  .enum(['recipient', 'requester', 'deployment'])
  .describe('Whose limit was reached.');

export const sendRefusals = [
  refusal(['cooldown', 'too_many_attempts'], { retryAfterSeconds }),
  refusal(['too_many_sends'], { retryAfterSeconds, scope: limitScope }),
  refusal(['already_verified', 'already_registered']),
];

export const checkRefusals = [
  refusal(['wrong_code'], {
    verificationId: z.uuid().describe('The verification that was checked.'),
    attemptsLeft: z.int().describe('How many more wrong codes it allows.'),
  }),
  refusal(['too_many_attempts'], {
    scope: z
      .literal('requester')
      .optional()
      .describe('Absent if it is the code that has none left.'),
    retryAfterSeconds: retryAfterSeconds.optional(),
  }),
  refusal(['expired', 'no_pending_code', 'already_registered']),
];

export const consumeRefusals = [
  refusal(['not_verified', 'expired', 'already_consumed', 'already_registered']),
];

export type LimitScope = z.output<typeof limitScope>;
export type VerificationReceipt = z.output<typeof verificationReceipt>;
export type CodePassed = z.output<typeof codePassed>;
export type CodeSent = z.output<typeof codeSent>;
export type SendRefusal = z.output<(typeof sendRefusals)[number]>;
export type CheckRefusal = z.output<(typeof checkRefusals)[number]>;
export type ConsumeRefusal = z.output<(typeof consumeRefusals)[number]>;

import type { z } from 'zod';
import type { listedVerification, verificationView } from '../shared/features/verification/reads';
import type {
  checkRequest,
  liftRequest,
  recipientRequest,
  searchRequest,
  sendRequest,
} from '../shared/features/verification/requests';
import type { contact } from '../shared/features/verification/schemas';

export type {
  CheckRefusal,
  CodePassed,
  CodeSent,
  ConsumeRefusal,
  SendRefusal,
  VerificationReceipt,
} from '../shared/features/verification/schemas';
export type { Standing } from '../shared/features/verification/standing';
export type Channel = Contact['channel'];

/** The API also reads other spellings of a channel. */
type Typed<Request extends z.ZodType> = z.input<Request> & { channel: Channel };

export type Recipient = Typed<typeof recipientRequest>;
export type CodeRequest = Typed<typeof sendRequest>;
export type CodeCheck = Typed<typeof checkRequest>;
export type LimitLift = Typed<typeof liftRequest>;
export type VerificationSearch = Omit<z.input<typeof searchRequest>, 'limit' | 'cursor'>;
/** A recipient in the one spelling that Keylane keeps. */
export type Contact = z.output<typeof contact>;
export type Verification = z.output<typeof verificationView>;
export type ListedVerification = z.output<typeof listedVerification>;

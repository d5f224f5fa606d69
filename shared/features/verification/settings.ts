import { z } from 'zod';
import type { EngineSettings } from '../../engine/stores/settings';
import type { ValuesOf } from '../../platform/settings/variables';
import { choice, count, list, variable } from '../../platform/settings/variables';
import type { ProviderSettings } from './providers/settings';
import { providerVariables } from './providers/settings';
import { countryCode } from './recipient';

export const LOCALES = ['en', 'ko'] as const;
export type Locale = (typeof LOCALES)[number];

/** Twilio takes 1,600 characters. The difference leaves room for the values of the placeholders. */
const MAX_TEXT_CHARS = 1400;

const wording = z
  .string()
  .max(MAX_TEXT_CHARS, `must have at most ${MAX_TEXT_CHARS} characters`)
  .refine(
    (text) => !/\{(?!(code|minutes|purpose)\})\w+\}/.test(text),
    'may use only the placeholders {code}, {minutes} and {purpose}',
  )
  // Env files have no good way to hold a line end.
  .transform((text) => text.replaceAll('\\n', '\n'));

const body = wording.refine((text) => text.includes('{code}'), 'must contain {code}');

const smsCountries = list(
  z.union([choice(['all']), countryCode], {
    error: 'must be all, or two-letter ISO 3166 codes, such as KR,US,GB',
  }),
).refine(
  (named) => named.length === 1 || !named.includes('all'),
  'must be all or a list of countries, not both',
);

export const countryVariable = variable('KEYLANE_DEFAULT_COUNTRY', countryCode.optional());

export const verificationVariables = {
  ...providerVariables,
  codeDigits: variable('KEYLANE_CODE_DIGITS', count(6, 10).default(6)),
  codeSeconds: variable('KEYLANE_CODE_SECONDS', count(1, 3600).default(600)),
  codeRenewSeconds: variable('KEYLANE_CODE_RENEW_SECONDS', count(0, 3600).default(120)),
  codeAttempts: variable('KEYLANE_CODE_ATTEMPTS', count(1, 20).default(5)),
  cooldownSeconds: variable('KEYLANE_COOLDOWN_SECONDS', count(0, 3600).default(30)),
  sendsPerHour: variable('KEYLANE_SENDS_PER_HOUR', count(1, 1000).default(5)),
  requesterSendsPerHour: variable('KEYLANE_REQUESTER_SENDS_PER_HOUR', count(1, 1000).default(20)),
  requesterWrongCodesPerHour: variable(
    'KEYLANE_REQUESTER_WRONG_CODES_PER_HOUR',
    count(1, 1000).default(50),
  ),
  verifiedSeconds: variable('KEYLANE_VERIFIED_SECONDS', count(1, 86_400).default(1800)),
  smsPerHour: variable('KEYLANE_SMS_PER_HOUR', count(1, 10_000_000).default(1000)),
  smsCountries: variable('KEYLANE_SMS_COUNTRIES', smsCountries),
  defaultCountry: countryVariable,
  defaultLocale: variable('KEYLANE_DEFAULT_LOCALE', choice(LOCALES).default('en')),
  emailSubjectEn: variable('KEYLANE_EMAIL_SUBJECT_EN', wording.default('Your verification code')),
  emailSubjectKo: variable('KEYLANE_EMAIL_SUBJECT_KO', wording.default('인증번호 안내')),
  emailTextEn: variable(
    'KEYLANE_EMAIL_TEXT_EN',
    body.default(
      'Your verification code is {code}. It is valid for {minutes} min.\n\n' +
        'If you did not ask for it, you can ignore this message.',
    ),
  ),
  emailTextKo: variable(
    'KEYLANE_EMAIL_TEXT_KO',
    body.default(
      '인증번호는 {code}입니다. {minutes}분 안에 입력해 주세요.\n\n' +
        '직접 요청하지 않으셨다면 이 메일은 무시하셔도 됩니다.',
    ),
  ),
  smsTextEn: variable(
    'KEYLANE_SMS_TEXT_EN',
    body.default('Your verification code is {code}. It is valid for {minutes} min.'),
  ),
  smsTextKo: variable(
    'KEYLANE_SMS_TEXT_KO',
    body.default('인증번호는 {code}입니다. {minutes}분 안에 입력해 주세요.'),
  ),
};

export type VerificationSettings = ValuesOf<typeof verificationVariables> &
  ProviderSettings &
  Pick<EngineSettings, 'secret'>;

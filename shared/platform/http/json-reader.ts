import { isUtf8 } from 'node:buffer';
import type { Request, RequestHandler } from 'express';
import express from 'express';
import { invalid, Problem } from '../input/problem';
import { MAX_BODY_BYTES } from './body';
import { noteBodySize } from './body-size';

/** Decoding would turn every bad byte into U+FFFD, and so make different names the same. */
function assertUtf8Query(url: string): void {
  for (const parameter of url.slice(url.indexOf('?') + 1).split('&')) {
    const escapes = parameter.match(/(%[\da-f]{2})+/gi) ?? [];
    if (!escapes.every((run) => isUtf8(Buffer.from(run.replaceAll('%', ''), 'hex')))) {
      throw invalid(parameter.split('=')[0] as string, 'is not valid UTF-8');
    }
  }
}

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, OPEN_OBJECT] = Buffer.from('"\\,[{');

/** Counts without parsing, which is many times quicker. An empty object or list counts as two. */
function countValues(json: Buffer): number {
  let values = 1;
  let inText = false;
  for (let at = 0; at < json.length; at += 1) {
    const byte = json[at];
    if (byte === QUOTE) inText = !inText;
    else if (inText) at += Number(byte === BACKSLASH);
    else if (byte === COMMA || byte === OPEN_LIST || byte === OPEN_OBJECT) values += 1;
  }
  return values;
}

export function jsonReader(maxBytes = MAX_BODY_BYTES, maxValues = Infinity): RequestHandler {
  const parseJson = express.json({
    limit: maxBytes,
    strict: false,
    verify(request, _response, bytes, charset) {
      if (charset === 'utf-8' && !isUtf8(bytes)) throw invalid('body', 'is not valid UTF-8');
      const values = countValues(bytes);
      if (values > maxValues)
        throw new Problem(
          413,
          'too_large',
          `A body may hold at most ${maxValues} JSON values. Send it in parts.`,
        );
      noteBodySize(request as Request, { bytes: bytes.length, values });
    },
  });
  return (request, response, next) => {
    if (request.url.includes('?')) assertUtf8Query(request.url);
    parseJson(request, response, next);
  };
}

export const readJson: RequestHandler = jsonReader();

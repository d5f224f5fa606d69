import type { Request } from 'express';
import { z } from 'zod';
import type { FeatureParts } from '../../engine/deployment/feature';
import type { Endpoint, Reply } from '../../engine/endpoints/endpoint';
import { found } from '../../engine/endpoints/endpoint';
import type { Intake } from '../../engine/intake/intake';
import { isoTime } from '../../engine/jobs/times';
import { bodyOf } from '../../platform/http/body';
import { parseInput } from '../../platform/input/parse';
import { notFound, Problem } from '../../platform/input/problem';
import { ReadAllowance } from './limits';
import { SubjectReader } from './reader';
import type { Subject, WatchLink } from './schemas';
import { watchLink, watchRequest, watchView } from './schemas';
import type { WatchSettings } from './settings';
import { FINAL_ID, STREAM_HEADERS } from './stream';
import { Streams } from './streams';
import { Tokens } from './tokens';

const PATH = '/v1/watches';

/** Makes links and answers them, for one API. */
class Watches {
  private readonly tokens: Tokens;
  private readonly reader: SubjectReader;
  private readonly streams: Streams;
  private readonly allowance: ReadAllowance;

  constructor(
    private readonly parts: FeatureParts<WatchSettings>,
    intake: Intake,
  ) {
    const { db, log, settings } = parts;
    const { watchStreams: limit, watchReadsPerSecond: perSecond } = settings;
    this.tokens = new Tokens(db);
    this.reader = new SubjectReader(db, intake);
    const { reader, tokens } = this;
    this.streams = new Streams({ reader, tokens, log, limit, stopping: intake.stopping });
    // A whole crowd may connect at once, as it does when a sale opens or another API stops.
    this.allowance = new ReadAllowance(perSecond, Math.max(perSecond, limit));
  }

  async createLink(request: Request): Promise<Reply> {
    parseInput(z.strictObject({}), { ...request.query });
    const { validSeconds, ...named } = parseInput(watchRequest, bodyOf(request));
    const subject = named as Subject;
    if (!(await this.reader.exists(subject))) throw notFound('sku' in subject ? 'item' : 'job');
    const expiresAt = Date.now() + validSeconds * 1000;
    const token = await this.tokens.seal({ subject, expiresAt });
    const base = this.parts.settings.publicUrl?.replace(/\/+$/, '') ?? baseUrlOf(request);
    const link: WatchLink = { url: `${base}${PATH}/${token}`, expiresAt: isoTime(expiresAt) };
    return { status: 200, body: link };
  }

  /** A query is ignored, because pages add one to get past caches. */
  async answerLink(request: Request): Promise<Reply> {
    const watch = found(await this.tokens.open(String(request.params.token)), 'watch link');
    if (Date.now() >= watch.expiresAt) {
      throw new Problem(410, 'watch_expired', 'This link has expired. Ask for a new one.');
    }
    const wantsStream = request.accepts(['json', 'text/event-stream']) === 'text/event-stream';
    // An EventSource reconnects whenever a stream ends. A 204 is what tells it to stop.
    if (wantsStream && request.get('Last-Event-ID') === FINAL_ID) return { status: 204 };
    if (wantsStream) this.streams.assertRoom(watch);
    this.allowance.take();
    const view = found(await this.reader.read(watch.subject), 'job');
    if (!wantsStream || request.method === 'HEAD') return { status: 200, body: view };
    // Others may have taken the last places during the read.
    this.streams.assertRoom(watch);
    return {
      status: 200,
      headers: STREAM_HEADERS,
      stream: (response) => this.streams.add(watch, response, view),
    };
  }
}

/** The address at which the backend reached this API. */
function baseUrlOf({ protocol, host, baseUrl }: Request): string {
  return `${protocol}://${host}${baseUrl}`;
}

export function watchEndpoints(parts: FeatureParts<WatchSettings>): Endpoint[] {
  let watches: Watches | undefined;
  const watchesOf = (intake: Intake): Watches => (watches ??= new Watches(parts, intake));
  return [
    {
      method: 'post',
      path: PATH,
      summary: "Make a link that lets a browser watch a job, or a buyer's place on a list",
      body: watchRequest,
      reply: watchLink,
      answer: (request, intake) => watchesOf(intake).createLink(request),
    },
    {
      method: 'get',
      path: `${PATH}/:token`,
      summary: 'Read a watch link once, or stream its changes to an EventSource',
      keyless: true,
      streams: true,
      params: z.strictObject({ token: z.string().describe("The last part of the link's `url`.") }),
      reply: watchView,
      answer: (request, intake) => watchesOf(intake).answerLink(request),
    },
  ];
}

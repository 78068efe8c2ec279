import { randomUUID } from 'node:crypto';
import { ACCOUNT_ID, escapeXml, REGION, type Reply, type Service, ServiceError } from './protocol.ts';

export const TOPIC_ARN = `arn:aws:sns:${REGION}:${ACCOUNT_ID}:uncrawl-alerts`;

const MAX_SUBJECT_LENGTH = 99;
const MAX_MESSAGE_BYTES = 262_144;
const HEADERS = { 'content-type': 'text/xml' };
const STATUS: Record<string, number> = {
  AccessDenied: 403,
  AuthorizationError: 403,
  ExpiredToken: 403,
  NotFound: 404,
  Throttled: 429,
  InternalError: 500,
  InternalFailure: 500,
  InternalServiceException: 500,
  ServiceUnavailable: 503,
};

export interface SnsMessage {
  topicArn: string;
  subject: string | undefined;
  message: string;
  /** Absent if it has none. */
  attributes?: Record<string, string>;
}

export function snsService(messages: SnsMessage[]): Service {
  function publish({ Action, TopicArn = '', Subject, Message = '', ...rest }: Record<string, string>): Reply {
    if (Action !== 'Publish') throw new ServiceError('InvalidAction', `The sandbox does not serve ${Action}.`);
    if (!/^arn:[\w-]+:sns:[\w-]+:\d{12}:[\w.-]+$/.test(TopicArn)) throw invalid('TopicArn');
    if (Subject !== undefined && (!Subject || Subject.length > MAX_SUBJECT_LENGTH || /\p{Cc}/u.test(Subject))) {
      throw invalid('Subject');
    }
    if (!Message) throw invalid('Empty message');
    if (Buffer.byteLength(Message) > MAX_MESSAGE_BYTES) throw invalid('Message too long');
    messages.push({ topicArn: TopicArn, subject: Subject, message: Message, attributes: readAttributes(rest) });
    const result = `<PublishResult><MessageId>${randomUUID()}</MessageId></PublishResult>`;
    return { headers: HEADERS, body: `<PublishResponse>${result}</PublishResponse>` };
  }

  return {
    name: 'sns',
    baseMs: 25,
    admit: () => true,
    parse(request) {
      const input = Object.fromEntries(new URLSearchParams(request.body.toString()));
      return { action: input.Action ?? '', input, run: () => publish(input) };
    },
    formatError: ({ code, message, status }) => ({
      status: status ?? STATUS[code] ?? 400,
      headers: HEADERS,
      body: `<ErrorResponse><Error><Code>${code}</Code><Message>${escapeXml(message)}</Message></Error></ErrorResponse>`,
    }),
  };
}

function readAttributes(fields: Record<string, string>): SnsMessage['attributes'] {
  const entries = Object.keys(fields).flatMap(
    (field) => /^(MessageAttributes\.entry\.\d+)\.Name$/.exec(field)?.[1] ?? [],
  );
  const pairs = entries.map((entry) => {
    const value = fields[`${entry}.Value.StringValue`];
    if (!value || fields[`${entry}.Value.DataType`] !== 'String') throw invalid('MessageAttributes');
    return [fields[`${entry}.Name`], value];
  });
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

function invalid(what: string): ServiceError {
  return new ServiceError('InvalidParameter', `Invalid parameter: ${what}`);
}

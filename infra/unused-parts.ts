// Stands in for two features that their libraries always import: zod's JSON Schema output, and the SDK's event
// streams (S3 Select). No bundle uses either, and one that began to would fail here in its first test.
function refuse(): never {
  throw new Error('This feature is left out of the bundle: see infra/shake.ts.');
}

export const createStandardJSONSchemaMethod = () => refuse;
export const createToJSONSchemaMethod = createStandardJSONSchemaMethod;
export const extractDefs = refuse;
export const finalize = refuse;
export const handleUnrepresentable = refuse;
export const initializeContext = refuse;
export const processSchema = refuse;

export const resolveEventStreamSerdeConfig = <Config>(config: Config): Config => config;
export const eventStreamSerdeProvider = refuse;
export const EventStreamSerde = refuse;

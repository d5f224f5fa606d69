// BullMQ has types only for its ES modules.
declare module 'bullmq/dist/cjs/scripts' {
  export const addStandardJob: { content: string };
}

// What `toMatchObject` is given to judge a final job.
export const succeeded = (result = {}) => ({ status: 'succeeded', result });
export const rejected = (reason, details = {}) => ({ status: 'rejected', reason, ...details });

export const references = ``;

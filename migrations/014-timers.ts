export const timers = `
`;

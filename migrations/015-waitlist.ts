export const waitlist = `
`;

export const consoleTables = `
`;

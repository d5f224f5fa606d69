export const batchCost = `
`;

FROM node:22-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-slim
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000 KEYLANE_WORKER_PORT=3001
# The image's "node" user, by number so that Kubernetes can tell it is not root.
USER 1000:1000
EXPOSE 3000 3001
ENTRYPOINT ["node", "dist/services/cli/main.js"]
CMD ["api"]

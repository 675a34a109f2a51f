# The base can be any Linux image with a shell, Node.js and npm.
ARG BASE=node:24-slim

FROM ${BASE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts/mark-executable.js scripts/
COPY src src
RUN npm run build && rm dist/.tsbuildinfo
RUN npm prune --omit=dev --ignore-scripts --no-audit --no-fund
# The kubelet passes on only the user ID of USER. The runtime looks up its group in /etc/passwd, and else uses group 0.
RUN (cat /etc/passwd && echo 'runtimefit:x:65532:65532::/nonexistent:/usr/sbin/nologin') > passwd

FROM ${BASE}
WORKDIR /app
COPY LICENSE package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/passwd /etc/passwd
ENV NODE_ENV=production
# The user is a number, so that the kubelet can check runAsNonRoot. The server writes no file, so any other user works too.
USER 65532:65532
EXPOSE 10250 8080
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
CMD ["--help"]

// The floor for `audit` and `plan`: fetches the pages that they fetch, one after another, and discards them unparsed.
import { readFileSync } from 'node:fs';
import { Agent, get } from 'node:https';

const [kubeconfig, ...collections] = process.argv.slice(2);
const { clusters, users } = JSON.parse(readFileSync(kubeconfig, 'utf8'));
const { server, 'certificate-authority-data': ca } = clusters[0].cluster;
const options = {
  agent: new Agent({ keepAlive: true, ca: atob(ca) }),
  headers: { authorization: `Bearer ${users[0].user.token}` },
};

/** Returns the continue token, which the API server writes before the items. */
async function fetchPage(url) {
  const response = await new Promise((resolve, reject) => get(url, options, resolve).on('error', reject));
  if (response.statusCode !== 200) throw new Error(`${url} answered ${response.statusCode}`);
  let head = '';
  for await (const chunk of response) if (head.length < 1000) head += chunk.toString('latin1', 0, 1000);
  return /"continue":"([^"]+)"/.exec(head)?.[1];
}

let pages = 0;
for (const collection of collections) {
  for (let token = ''; token !== undefined; pages++)
    token = await fetchPage(`${server}${collection}&continue=${token}`);
}
console.log(pages);

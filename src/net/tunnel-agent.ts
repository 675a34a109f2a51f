import type { ClientRequest } from 'node:http';
import type { Socket } from 'node:net';
import { HttpsProxyAgent } from 'https-proxy-agent';

type ConnectOptions = Parameters<HttpsProxyAgent<string>['connect']>[1] & { readonly tunnelSignal?: AbortSignal };

/** Tunnels through an HTTP proxy, and closes a connection whose request is aborted before the proxy has answered. */
export class TunnelAgent extends HttpsProxyAgent<string> {
  override async connect(request: ClientRequest, options: ConnectOptions): Promise<Socket> {
    // The connection gets a signal of its own, because once it is up it outlives this request in the pool.
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    options.tunnelSignal?.addEventListener('abort', abort);
    this.connectOpts.signal = controller.signal;
    try {
      return await super.connect(request, options);
    } finally {
      options.tunnelSignal?.removeEventListener('abort', abort);
    }
  }
}

import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { UserError } from '../../model/errors.ts';
import { messageOf } from '../../model/text.ts';
import type { ServerOptions } from '../options.ts';

export type Certificate = { cert: Buffer; key: Buffer };

/** Reads and checks the certificate files, if any are configured. */
export function readCertificate({ tlsCert, tlsKey }: ServerOptions): Certificate | undefined {
  if (!tlsCert && !tlsKey) return undefined;
  if (!tlsCert || !tlsKey) throw new UserError('TLS needs both --tls-cert and --tls-key');
  try {
    const certificate = { cert: readFileSync(tlsCert), key: readFileSync(tlsKey) };
    if (certificate.cert.length === 0 || certificate.key.length === 0) throw new Error('a file is empty');
    createSecureContext(certificate);
    return certificate;
  } catch (error) {
    // Someone who gave the key itself in place of its path must not find it in the log.
    const reason = (error as NodeJS.ErrnoException).syscall ? messageOf(error).split(',')[0] : messageOf(error);
    throw new UserError(`--tls-cert and --tls-key must name PEM files of a certificate and its key: ${reason}`);
  }
}

import { Button } from '@mantine/core';
import { IconFile, IconPhoto } from '@tabler/icons-react';
import { type MouseEvent, type ReactNode, useState } from 'react';
import { cutText } from '../../../model/text.ts';
import { counted } from '../../lib/format.ts';
import { Tag } from '../marks.tsx';
import classes from './content.module.css';

function webAddress(uri: string): URL | undefined {
  return /^https?:\/\//i.test(uri) && URL.canParse(uri) ? new URL(uri) : undefined;
}

/** A remote image waits for a click, since loading it tells its host that the trace was read, and whatever its address holds. */
export function Picture({ src, alt }: { src: string; alt?: string }): ReactNode {
  const [allowed, setAllowed] = useState<string>();
  const [broken, setBroken] = useState<string>();
  if (/^data:image\//i.test(src) && broken !== src) {
    return <img className={classes.image} src={src} alt={alt || 'Attachment'} onError={() => setBroken(src)} />;
  }
  const address = webAddress(src);
  if (!address) return <Tag icon={IconPhoto}>{alt || cutText(src, 80)} (cannot be shown)</Tag>;
  if (allowed === src) {
    const frame = `/image-frame?${new URLSearchParams({ src })}`;
    return <iframe className={classes.frame} src={frame} sandbox="" title={alt || 'Remote image'} />;
  }
  const allow = (event: MouseEvent): void => {
    // The image may stand inside a link.
    event.preventDefault();
    setAllowed(src);
  };
  return (
    <Button
      variant="default"
      w="fit-content"
      maw="100%"
      leftSection={<IconPhoto size={14} />}
      title={src}
      onClick={allow}
    >
      Load image from {address.host}
    </Button>
  );
}

export function InlineFile({ type, data }: { type: string; data: string }): ReactNode {
  // Some SDKs write base64 in its URL-safe alphabet, which a data address does not take.
  const src = `data:${type};base64,${data.replaceAll('-', '+').replaceAll('_', '/')}`;
  if (data && type.startsWith('image/')) return <Picture src={src} />;
  // biome-ignore lint/a11y/useMediaCaption: a recording in a trace comes with no captions
  if (data && type.startsWith('audio/')) return <audio controls src={src} />;
  return (
    <div>
      <Tag icon={IconFile}>
        {type}, {data ? counted(Math.floor(data.length * 0.75), 'byte') : 'not recorded'}
      </Tag>
    </div>
  );
}

export function LinkedFile({ type, uri }: { type?: string; uri: string }): ReactNode {
  if (type === undefined ? /\.(png|jpe?g|gif|webp|avif|svg)(\?|$)/i.test(uri) : type.startsWith('image')) {
    return <Picture src={uri} />;
  }
  const tag = <Tag icon={IconFile}>{cutText(uri, 200)}</Tag>;
  return (
    <div>
      {webAddress(uri) ? (
        <a href={uri} target="_blank" rel="noopener noreferrer nofollow">
          {tag}
        </a>
      ) : (
        tag
      )}
    </div>
  );
}

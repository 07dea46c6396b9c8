
// The playhead. While a video plays, it leads and the tracks follow, so the two cannot drift apart.

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8];

class Clock {
  constructor(outline, videoAddress, onChange, onVideoFault) {
    Object.assign(this, { outline, onChange, time: outline.first, playing: false, speed: 1, video: null });
    // GPS fixes would never move in real time.
    this.rate = outline.fps >= 1 || outline.video ? outline.fps : outline.fps ? 10 : 30;
    if (!videoAddress) return;
    const video = element("video", { muted: true, playsInline: true, preload: "auto", src: videoAddress });
    video.onerror = onVideoFault;
    video.onloadedmetadata = () => {
      if (!video.videoWidth) return onVideoFault();
      // Times in the tracks count from the video's start, unless they are dates.
      this.offset = (Math.abs(outline.startTime) < video.duration ? outline.startTime : 0) - outline.startFrame / this.rate;
      this.video = video;
      this.seek(this.frame);
    };
    video.onseeked = () => {
      this.follow();
      onChange();
    };
    this.close = () => video.removeAttribute("src") ?? video.load();
  }

  get frame() {
    return Math.floor(this.time);
  }

  /** The video's time at the middle of the frame, or null where it has none. */
  get videoTime() {
    const time = this.offset + (this.frame + 0.5) / this.rate;
    return this.video && time >= 0 && time < this.video.duration ? time : null;
  }

  seek(frame) {
    this.time = clamp(frame, this.outline.first, this.outline.last);
    this.sought = true;
    this.follow();
    this.onChange();
  }

  play(playing) {
    this.playing = playing;
    this.seek(this.frame);
  }

  advance(seconds) {
    const { video } = this, led = this.videoTime !== null && !video.ended;
    if (!led) this.time += seconds * this.rate * this.speed;
    else if (video.paused) this.seek(this.frame);
    else if (!video.seeking && !this.sought) this.time = (video.currentTime - this.offset) * this.rate;
    if (led && video.playbackRate !== this.speed) video.playbackRate = this.speed;
    if (this.time >= this.outline.last + 1) this.play(false);
  }

  /** Bring the video to the playhead. One seek runs at a time, or scrubbing would never show a picture. */
  follow() {
    const { video, videoTime } = this;
    if (!video || video.seeking) return;
    if (this.sought && videoTime !== null) video.currentTime = videoTime;
    this.sought = false;
    if (this.playing && videoTime !== null) video.play().catch(() => null);
    else video.pause();
  }
}
